/* gpuc: compiles GPU kernels, as `.ir`, `.ll` or bitcode, to AMDGPU code objects. Link with -lgpuc_c.
 *
 * There is no global state: any thread may call any function. */

#ifndef GPUC_H
#define GPUC_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum gpuc_emit {
    GPUC_EMIT_OBJECT = 0,  /* A relocatable ELF object. */
    GPUC_EMIT_HSACO = 1,   /* A code object that HIP or HSA loads as it is. */
    GPUC_EMIT_ASSEMBLY = 2 /* Assembly text. */
} gpuc_emit;

typedef enum gpuc_status {
    GPUC_OK = 0,
    GPUC_BAD_INPUT = 1,     /* The text is malformed, past a limit, or uses what is not supported. */
    GPUC_BAD_OPTIONS = 2,   /* An argument other than the text is wrong. */
    GPUC_INTERNAL_ERROR = 3 /* A bug in gpuc. */
} gpuc_status;

/* The outcome of a compilation. It owns what its functions return. */
typedef struct gpuc_result gpuc_result;

/* Compiles `length` bytes of text or bitcode, which need not end with a zero. Never returns NULL.
 *
 * `processor` is such as "gfx1100" or "gfx942:xnack-"; NULL means the one that the text names, or else gfx942.
 * `attributes` is such as "+wavefrontsize64,+cumode", or NULL. */
gpuc_result *gpuc_compile(const char *text, size_t length, const char *processor, const char *attributes,
                          gpuc_emit emit);

/* As `gpuc_compile`, with further options of the command, in a list that ends with NULL. They are
 * "--fp-contract=fast" (or on, or off), "--dynamic-lds=BYTES", "--link=FILE" and "-O0" to "-O3". */
gpuc_result *gpuc_compile_with(const char *text, size_t length, const char *processor, const char *attributes,
                               gpuc_emit emit, const char *const *options);

gpuc_status gpuc_result_status(const gpuc_result *result);

/* The output, and its length in `*length`. It is empty after an error. */
const uint8_t *gpuc_result_bytes(const gpuc_result *result, size_t *length);

/* The error, or else the warnings, each with its line shown. It is "" if there is nothing to say. */
const char *gpuc_result_message(const gpuc_result *result);

/* Does nothing with NULL. */
void gpuc_result_free(gpuc_result *result);

/* Such as "0.1.0". */
const char *gpuc_version(void);

#ifdef __cplusplus
}
#endif

#endif
