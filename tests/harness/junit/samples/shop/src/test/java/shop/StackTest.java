package shop;

import static org.hamcrest.MatcherAssert.assertThat;
import static org.hamcrest.Matchers.equalTo;
import static org.junit.Assert.*;

import java.lang.reflect.Modifier;
import java.util.*;
import org.junit.*;
import org.junit.rules.TemporaryFolder;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;

@RunWith(Parameterized.class)
public class StackTest {
    @Rule public TemporaryFolder folder = new TemporaryFolder();
    @Parameterized.Parameter public int count;
    private Stack<Integer> stack;

    @Parameterized.Parameters(name = "{0} items")
    public static List<Integer> counts() {
        return List.of(1, 3);
    }

    @Before
    public void fill() {
        stack = new Stack<>();
        for (int item = 1; item <= count; item++) stack.push(item);
    }

    @Test(timeout = 60_000)
    public void testPopsTheLast() {
        assertThat(stack.pop(), equalTo(count));
    }

    @Test
    public void countsItems() throws Exception {
        assertTrue(folder.newFile().exists());
        assertEquals(8, getClass().getResourceAsStream("/secret.txt").readAllBytes().length);
        assertEquals(count, stack.size());
    }

    @Test
    public void hasPrivateFields() {
        for (var field : stack.getClass().getDeclaredFields()) {
            assertFalse(Modifier.isPublic(field.getModifiers()));
        }
    }

    @Ignore
    @Test
    public void later() {
        fail();
    }
}
