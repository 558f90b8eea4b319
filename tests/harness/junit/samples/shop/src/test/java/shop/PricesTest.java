package shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.*;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.util.stream.Stream;
import org.junit.jupiter.api.*;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;
import support.Console;

class PricesTest {
    @Test
    @DisplayName("Tax is a fifth")
    void rate() {
        Assertions.assertEquals(20, Prices.TAX, "the rate");
    }

    @ParameterizedTest
    @CsvFileSource(resources = "/prices.csv")
    void addsTax(int price, int taxed) {
        assertEquals(taxed, Prices.withTax(price));
    }

    @RepeatedTest(2)
    void halves(RepetitionInfo run) {
        assertThat(Prices.half(run.getCurrentRepetition())).isEqualTo(run.getCurrentRepetition() / 2);
    }

    @TestFactory
    Stream<DynamicTest> accepts() {
        return Stream.of(0, 1).map(n -> dynamicTest("price " + n, () -> Prices.check(n)));
    }

    @Test
    @Disabled
    void later() {
        fail();
    }

    @Nested
    class Output {
        @Test
        @Timeout(60)
        void showsDollars() {
            assertEquals("$3", Console.of(() -> Prices.show(3)));
        }

        @Test
        void refusesNegatives() {
            assertThrows(Throwable.class, () -> Prices.check(-1));
        }
    }
}
