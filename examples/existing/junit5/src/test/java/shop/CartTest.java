package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class CartTest {
    @Test
    void pricesAreAdded() {
        assertEquals(500, Carts.of(200, 300).total());
    }
}
