package shop;

/** Something to buy. The price is in cents. */
public record Item(String name, int price) {}
