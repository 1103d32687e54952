"""The ctypes example against the built library, which BCFORGE_LIBRARY names."""

import multiprocessing
import os
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import bcforge

COMPILER = bcforge.Compiler(os.environ["BCFORGE_LIBRARY"])
SAXPY = (Path(__file__).parent.parent / "saxpy.ll").read_bytes()

# Large enough that the compiler would spread it over threads.
ADDS = "".join(f"  %v{n + 1} = mul i32 %v{n}, %v0\n" for n in range(600))
LARGE = "".join(f"define i32 @f{n}(i32 %v0) {{\n{ADDS}  ret i32 %v600\n}}\n" for n in range(4)).encode()


def compile_large():
    return COMPILER.compile(LARGE, "-mcpu=gfx1100", "-O0")


class Compile(unittest.TestCase):
    def test_a_refusal_has_its_status_and_place(self):
        with self.assertRaisesRegex(bcforge.CompileError, r"^error: bad\.ll:1:8: ") as caught:
            COMPILER.compile(b"define oops", "-mcpu=gfx1100", name="bad.ll")
        self.assertEqual(caught.exception.status, bcforge.INVALID)

    def test_threads_get_what_one_thread_does(self):
        chips = ["gfx900", "gfx942", "gfx1100", "gfx1200"]
        for_chip = lambda chip: COMPILER.compile(SAXPY, f"-mcpu={chip}")
        expected = [for_chip(chip) for chip in chips]
        self.assertEqual(len(set(expected)), len(chips))
        with ThreadPoolExecutor(8) as pool:
            self.assertEqual(list(pool.map(for_chip, chips * 8)), expected * 8)

    def test_a_forked_child_can_compile(self):
        expected = compile_large()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            self.assertEqual(pool.apply_async(compile_large).get(timeout=300), expected)
