"""A person turns a proposal into a rule, adds one or retires one."""
