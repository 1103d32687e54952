/* Compiles LLVM IR for AMD GPUs. Link with -lbcforge_c.
 *
 * Any function may be called from any thread at any time. The library keeps nothing between calls, so a process
 * may also fork between them. No input makes it abort, exit or unwind into the caller; running out of memory does
 * end the process.
 *
 * SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
 */
#ifndef BCFORGE_H
#define BCFORGE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The values of bcforge_result_status. A later release may add others, all of them failures. */
enum {
    BCFORGE_OK = 0,
    /* The input cannot be read, breaks a rule of LLVM IR, or contradicts a library. */
    BCFORGE_INVALID = 1,
    /* A flag, a chip or a pointer is wrong, or a library's file cannot be opened. */
    BCFORGE_USAGE = 2,
    /* The input is valid, but has something that this compiler or the chip lacks. */
    BCFORGE_UNSUPPORTED = 3,
    /* A bug in bcforge, or the system refused it a thread. */
    BCFORGE_INTERNAL = 4
};

/* The outcome of one compilation. It never changes, so threads may share it until it is freed. */
typedef struct bcforge_result bcforge_result;

/* The release, such as "0.1.0". The string is static. */
const char *bcforge_version(void);

/* Compiles one module. The result is never null, and is freed with bcforge_result_free.
 *
 * name   Stands for the input in diagnostics. It may be null.
 * ir     `size` bytes of text or bitcode. Text needs no final zero.
 * flags  `flag_count` strings, as llc-lite takes them but with each value after `=`:
 *          -mcpu=GPU  -mtriple=TRIPLE  -march=ARCH  -mattr=FEATURES  -O0 to -O3  -link=FILE  -v
 *          -filetype=hsaco|obj|asm  -max-sgprs=N  -max-vgprs=N  -verify-machineinstrs
 *        The default file type is hsaco: a code object that is ready to load.
 *
 * No argument is used after the call returns.
 */
bcforge_result *bcforge_compile(const char *name, const void *ir, size_t size, const char *const *flags,
                                size_t flag_count);

/* BCFORGE_OK, or why there is no code. For null, it is BCFORGE_USAGE. */
int bcforge_result_status(const bcforge_result *result);

/* The code, which lives as long as the result; null after a failure. Assembly has no final zero. */
const void *bcforge_result_code(const bcforge_result *result);

/* The bytes of code; 0 after a failure. */
size_t bcforge_result_code_size(const bcforge_result *result);

/* Errors and warnings, and with -v notes, as llc-lite prints them. The string is UTF-8, may be empty, is never
 * null, and lives as long as the result. */
const char *bcforge_result_diagnostics(const bcforge_result *result);

/* Frees a result. Null is allowed. */
void bcforge_result_free(bcforge_result *result);

#ifdef __cplusplus
}
#endif

#endif
