package shop;

public class Prices {
    public static final int TAX = 0;

    public static int withTax(int price) {
        throw new UnsupportedOperationException();
    }
}
