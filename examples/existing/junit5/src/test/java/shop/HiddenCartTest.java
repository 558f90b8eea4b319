package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class HiddenCartTest {
    @Test
    void threeItemsCostLess() {
        assertEquals(270, Carts.of(100, 100, 100).total());
    }
}
