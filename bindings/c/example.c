/* Compiles the text on standard input to a code object on standard output. Usage: example [PROCESSOR [OPTION]...] */

#include <gpuc.h>
#include <stdio.h>

int main(int argc, char **argv) {
    static char text[1 << 20];
    size_t length = fread(text, 1, sizeof text, stdin);

    const char *processor = argc > 1 ? argv[1] : NULL;
    const char *const *options = (const char *const *)argv + 2;
    gpuc_result *result = argc > 2 ? gpuc_compile_with(text, length, processor, NULL, GPUC_EMIT_HSACO, options)
                                   : gpuc_compile(text, length, processor, NULL, GPUC_EMIT_HSACO);
    gpuc_status status = gpuc_result_status(result);
    const uint8_t *bytes = gpuc_result_bytes(result, &length);
    fwrite(bytes, 1, length, stdout);
    fputs(gpuc_result_message(result), stderr);
    gpuc_result_free(result);
    return (int)status;
}
