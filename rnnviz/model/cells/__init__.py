"""The cells: each a forward step, a backward step, and a description of both."""
