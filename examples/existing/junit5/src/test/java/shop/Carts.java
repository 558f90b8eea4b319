package shop;

/** A helper of the tests. */
class Carts {
    static Cart of(int... prices) {
        Cart cart = new Cart();
        for (int price : prices) {
            cart.add(new Item("tea", price));
        }
        return cart;
    }
}
