"""The report's sections. Each function yields the blocks of one."""
