package shop;

public class Stack<T> {
}
