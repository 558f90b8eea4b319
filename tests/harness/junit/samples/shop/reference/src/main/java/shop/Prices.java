package shop;

public class Prices {
    public static final int TAX = 20;
    private static int sales;

    public static int withTax(int price) {
        return price + price * TAX / 100;
    }

    static int half(int price) {
        return price / 2;
    }

    public static int sell() {
        return ++sales;
    }

    public static void show(int price) {
        System.out.println("$" + price);
    }

    public static int check(int price) {
        if (price < 0) throw new IllegalArgumentException("negative");
        return price;
    }
}
