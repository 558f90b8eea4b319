import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class TestCounter {
	@Test
	public void anEmptySet() {
		assertEquals(0, new Set<Card>().getLength());
	}
}
