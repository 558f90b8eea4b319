"""The trusted end of the conversation: what lets an ordinary test use a confined submission."""
