package shop;

import java.util.ArrayList;
import java.util.List;

/** The items that a customer has chosen. */
public class Cart {
    private final List<Item> items = new ArrayList<>();

    public void add(Item item) {
        items.add(item);
    }

    /** The price of all items, less a tenth if there are three or more. */
    public int total() {
        return items.size() < 3 ? sum() : sum() * 9 / 10;
    }

    private int sum() {
        return items.stream().mapToInt(Item::price).sum();
    }
}
