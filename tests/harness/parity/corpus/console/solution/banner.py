print("=" * int(input()))
