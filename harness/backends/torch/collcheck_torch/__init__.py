"""The Python half of the torch backend. It makes the calls that the C worker asks for, and judges nothing."""
