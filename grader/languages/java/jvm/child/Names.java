package grader.child;

/** Converts between the tests' Python names, in snake case, and the submission's Java names. */
final class Names {
    private Names() {}

    /** {@code count_points} is {@code countPoints}, and {@code _MAX_VALUE} is {@code MAX_VALUE}. */
    static String java(String name) {
        int start = 0;
        while (start < name.length() && name.charAt(start) == '_') {
            start++;
        }
        if (start == name.length() || Character.isUpperCase(name.charAt(start))) {
            return name.substring(start);
        }
        StringBuilder camel = new StringBuilder();
        for (int index = start; index < name.length(); index++) {
            char letter = name.charAt(index);
            if (letter != '_') {
                boolean first = index > start && name.charAt(index - 1) == '_';
                camel.append(first ? Character.toUpperCase(letter) : letter);
            }
        }
        return camel.toString();
    }

    /** {@code toHTMLText} is {@code to_html_text}. */
    static String python(String name) {
        if (Character.isUpperCase(name.charAt(0))) {
            return name;
        }
        StringBuilder snake = new StringBuilder();
        for (int index = 0; index < name.length(); index++) {
            char letter = name.charAt(index);
            if (Character.isUpperCase(letter)
                    && (!Character.isUpperCase(name.charAt(index - 1))
                            || index + 1 < name.length()
                                    && Character.isLowerCase(name.charAt(index + 1)))) {
                snake.append('_');
            }
            snake.append(Character.toLowerCase(letter));
        }
        return snake.toString();
    }

    /** Whether a member has the name that {@link #java} gave, but for an acronym's capitals. */
    static boolean matches(String wanted, String declared) {
        return wanted.equals(declared)
                || wanted.equalsIgnoreCase(declared) && python(wanted).equals(python(declared));
    }

    static boolean isModuleOf(String module, String file) {
        String name = file.substring(file.lastIndexOf('/') + 1);
        return name.replace("_", "").equalsIgnoreCase(module.replace("_", "") + ".java");
    }
}
