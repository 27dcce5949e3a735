"""The Python that scripts call. Only these modules import libcst."""
