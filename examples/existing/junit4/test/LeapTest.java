import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;

import org.junit.Test;

public class LeapTest {
    @Test
    public void everyFourthYearIs() {
        assertTrue(Leap.isLeap(2024));
    }

    @Test
    public void mostCenturiesAreNot() {
        assertFalse(Leap.isLeap(1900));
    }
}
