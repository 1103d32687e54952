/* Compiles a kernel through the C interface, and writes the result to standard output.
 *
 *     compile -mcpu=gfx1100 -filetype=asm
 */
#include <stdio.h>
#include <string.h>

#include "bcforge.h"

static const char KERNEL[] =
    "define amdgpu_kernel void @answer(ptr addrspace(1) %out) {\n"
    "  store i32 42, ptr addrspace(1) %out\n"
    "  ret void\n"
    "}\n";

int main(int argc, char **argv) {
    const char *const *flags = (const char *const *)argv + 1;
    bcforge_result *result = bcforge_compile("answer.ll", KERNEL, strlen(KERNEL), flags, (size_t)argc - 1);
    int status = bcforge_result_status(result);

    fputs(bcforge_result_diagnostics(result), stderr);
    if (status == BCFORGE_OK) {
        fwrite(bcforge_result_code(result), 1, bcforge_result_code_size(result), stdout);
    }
    bcforge_result_free(result);
    return status;
}
