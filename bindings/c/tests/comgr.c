/* Prints what AMD's code object manager finds in the code object on standard input: its symbols and its metadata. */

#include <amd_comgr.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call)                                                                                                    \
    if ((call) != AMD_COMGR_STATUS_SUCCESS) {                                                                          \
        fprintf(stderr, "%s failed\n", #call);                                                                         \
        exit(1);                                                                                                       \
    }

static amd_comgr_status_t print_symbol(amd_comgr_symbol_t symbol, void *unused) {
    char name[256] = {0};
    amd_comgr_symbol_type_t type;
    CHECK(amd_comgr_symbol_get_info(symbol, AMD_COMGR_SYMBOL_INFO_NAME, name));
    CHECK(amd_comgr_symbol_get_info(symbol, AMD_COMGR_SYMBOL_INFO_TYPE, &type));
    printf("%s %s\n", type == AMD_COMGR_SYMBOL_TYPE_FUNC ? "function" : "object", name);
    return AMD_COMGR_STATUS_SUCCESS;
}

static amd_comgr_metadata_node_t field(amd_comgr_metadata_node_t map, const char *key) {
    amd_comgr_metadata_node_t value;
    CHECK(amd_comgr_metadata_lookup(map, key, &value));
    return value;
}

static amd_comgr_metadata_node_t item(amd_comgr_metadata_node_t list, size_t index) {
    amd_comgr_metadata_node_t value;
    CHECK(amd_comgr_index_list_metadata(list, index, &value));
    return value;
}

static void print_field(amd_comgr_metadata_node_t map, const char *key) {
    char text[256];
    size_t size;
    CHECK(amd_comgr_get_metadata_string(field(map, key), &size, NULL));
    CHECK(amd_comgr_get_metadata_string(field(map, key), &size, text));
    printf("%s %s\n", key, text);
}

int main(void) {
    static char bytes[1 << 20];
    amd_comgr_data_t data;
    amd_comgr_metadata_node_t root;
    CHECK(amd_comgr_create_data(AMD_COMGR_DATA_KIND_EXECUTABLE, &data));
    CHECK(amd_comgr_set_data(data, fread(bytes, 1, sizeof bytes, stdin), bytes));
    CHECK(amd_comgr_iterate_symbols(data, print_symbol, NULL));
    CHECK(amd_comgr_get_data_metadata(data, &root));
    amd_comgr_metadata_node_t kernel = item(field(root, "amdhsa.kernels"), 0);
    print_field(root, "amdhsa.target");
    print_field(kernel, ".symbol");
    print_field(kernel, ".wavefront_size");
    print_field(item(field(kernel, ".args"), 2), ".value_kind");
    print_field(item(field(kernel, ".args"), 2), ".offset");
    return 0;
}
