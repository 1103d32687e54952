#!/usr/bin/env python3
"""Compiles LLVM IR for an AMD GPU through bcforge's C interface. Copy it into a JIT, or run it:

    bcforge.py LIBRARY INPUT OUTPUT [FLAG...]
"""

import ctypes
import sys
import warnings
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path

# The statuses of bcforge.h.
OK: int = 0
INVALID: int = 1
USAGE: int = 2
UNSUPPORTED: int = 3
INTERNAL: int = 4


class CompileError(Exception):
    """The diagnostics of a failed compilation, and its status."""

    def __init__(self, diagnostics: str, status: int) -> None:
        super().__init__(diagnostics, status)
        self.diagnostics: str = diagnostics
        self.status: int = status

    def __str__(self) -> str:
        return self.diagnostics


class Compiler:
    """Threads may share one. They compile in parallel, since ctypes releases the interpreter's lock."""

    def __init__(self, library: str) -> None:
        self._library: ctypes.CDLL = ctypes.CDLL(library)
        for name, result, parameters in [
            ("bcforge_compile", c_void_p, [c_char_p, c_char_p, c_size_t, POINTER(c_char_p), c_size_t]),
            ("bcforge_result_status", c_int, [c_void_p]),
            ("bcforge_result_code", c_void_p, [c_void_p]),
            ("bcforge_result_code_size", c_size_t, [c_void_p]),
            ("bcforge_result_diagnostics", c_char_p, [c_void_p]),
            ("bcforge_result_free", None, [c_void_p]),
        ]:
            function = getattr(self._library, name)
            function.restype, function.argtypes = result, parameters

    def compile(self, ir: bytes, *flags: str, name: str = "<input>") -> bytes:
        """Turns text or bitcode into a code object, or into what `-filetype` asks for."""
        library = self._library
        array = (c_char_p * len(flags))(*(flag.encode() for flag in flags))
        result: int = library.bcforge_compile(name.encode(), ir, len(ir), array, len(flags))
        try:
            status: int = library.bcforge_result_status(result)
            diagnostics: str = library.bcforge_result_diagnostics(result).decode().rstrip()
            if status != OK:
                raise CompileError(diagnostics, status)
            if diagnostics:
                warnings.warn(diagnostics, stacklevel=2)
            return ctypes.string_at(library.bcforge_result_code(result), library.bcforge_result_code_size(result))
        finally:
            library.bcforge_result_free(result)


def main(arguments: list[str]) -> int:
    if len(arguments) < 3:
        print(__doc__, file=sys.stderr)
        return USAGE
    library, source, output, *flags = arguments
    try:
        Path(output).write_bytes(Compiler(library).compile(Path(source).read_bytes(), *flags, name=source))
    except CompileError as error:
        print(error, file=sys.stderr)
        return error.status
    return OK


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
