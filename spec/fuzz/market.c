/* Matrix Market. A matrix that parses must have every position in range, and the same entries after
 * it is written and read again. */
#include "fuzz.h"

#include "io/market.h"

static void check_positions(const MarketMatrix *matrix) {
    int64_t position[2];
    REQUIRE(matrix->positions.length / sizeof position ==
            matrix->values.length / matrix->dtype->itemsize);
    for (size_t at = 0; at < matrix->positions.length; at += sizeof position) {
        memcpy(position, matrix->positions.data + at, sizeof position);
        REQUIRE(position[0] >= 1 && position[0] <= matrix->rows);
        REQUIRE(position[1] >= 1 && position[1] <= matrix->columns);
    }
}

/* A NaN may come back with another sign, so the texts are compared. */
static void check_round_trip(const MarketMatrix *matrix) {
    Text text = {0}, text_again = {0};
    MarketMatrix again = {0};
    REQUIRE(market_format(matrix, &text) == STATUS_OK);
    REQUIRE(market_parse(text.data, text.length, &again) == STATUS_OK);
    REQUIRE(market_format(&again, &text_again) == STATUS_OK);
    REQUIRE(again.dtype == matrix->dtype && same_text(&text, &text_again));
    market_free(&again);
    text_free(&text);
    text_free(&text_again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    MarketMatrix matrix = {0};
    if (market_parse((const char *)data, size, &matrix) == STATUS_OK) {
        check_positions(&matrix);
        check_round_trip(&matrix);
    }
    market_free(&matrix);
    return 0;
}
