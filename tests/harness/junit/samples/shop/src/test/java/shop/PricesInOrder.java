package shop;

import static org.junit.Assert.assertEquals;

import org.junit.FixMethodOrder;
import org.junit.Test;
import org.junit.runners.MethodSorters;

@FixMethodOrder(MethodSorters.NAME_ASCENDING)
public class PricesInOrder {
    @Test
    public void firstSale() {
        assertEquals(1, Prices.sell());
    }

    @Test(expected = Throwable.class)
    public void refusal() {
        Prices.check(-1);
    }

    @Test
    public void secondSale() {
        assertEquals(2, Prices.sell());
    }
}
