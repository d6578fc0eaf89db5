"""The Python interface. Its names are exported by `td_robot` itself."""
