/* The formats of `prepare`. What parses must give the same items when it is written out in full. */
#include "fuzz.h"

#include "user/argument_format.h"

static void print_item(const FormatItem *item, Text *out) {
    REQUIRE(item->is_pointer + (item->dtype != NULL) + (item->bytes > 0) <= 1);
    if (item->is_pointer)
        text_append(out, "P");
    else if (item->dtype)
        text_printf(out, "%c", item->dtype->code);
    else
        text_printf(out, "%zus", item->bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ArgumentFormat format = {0}, again = {0};
    Status status = argument_format_parse((const char *)data, size, &format);
    REQUIRE(format.count <= GPUOPS_MAX_ARGUMENTS);
    if (status != STATUS_OK)
        return 0;
    Text text = {0};
    for (int k = 0; k < format.count; k++)
        print_item(&format.items[k], &text);
    REQUIRE(argument_format_parse(text_string(&text), text.length, &again) == STATUS_OK);
    REQUIRE(again.count == format.count);
    for (const FormatItem *a = format.items, *b = again.items; a < format.items + format.count;
         a++, b++)
        REQUIRE(a->is_pointer == b->is_pointer && a->dtype == b->dtype && a->bytes == b->bytes);
    text_free(&text);
    return 0;
}
