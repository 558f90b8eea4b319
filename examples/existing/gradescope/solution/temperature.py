def to_celsius(fahrenheit):
    """Convert a temperature."""
    return (fahrenheit - 32) * 5 / 9
