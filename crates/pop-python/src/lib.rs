//! The bindings of the Python package.
