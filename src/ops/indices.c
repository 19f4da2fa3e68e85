#include "ops/indices.h"

#include "graph/graph.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_VIEWS = 4 };

typedef struct {
    const Dtype *dtype;
    Layout layout;
    int64_t extent;
    bool may_be_negative;
} CheckedView;

typedef struct CheckedIndices {
    /* The context's count of failed checks when these views were noted. If it has grown, the check
     * of one of them may be what failed. */
    int64_t failures;
    int64_t capture; /* the number of the one that was being recorded, or 0 */
    int noted;       /* how many views have been; the latest are kept */
    CheckedView views[MOST_VIEWS];
} CheckedIndices;

/* The host or a replay may change pinned memory at any time, though not in the midst of a replay.
 */
static bool can_be_known(const Context *context, const Value *value) {
    return context->capture ? !value->block || !value->block->shared
                            : !value_is_pinned(context, value);
}

/* What a capture records will run on whatever the array holds then. So only its own checks count in
 * it, and they count nowhere else. */
static CheckedIndices no_views(const Context *context) {
    return (CheckedIndices){.failures = context->checks.failures,
                            .capture = context->capture ? context->captures_begun : 0};
}

static bool still_holds(const Context *context, const CheckedIndices *checked) {
    CheckedIndices now = no_views(context);
    return checked->failures == now.failures && checked->capture == now.capture;
}

void array_note_valid_indices(const Context *context, const Array *indices, int64_t extent,
                              bool may_be_negative) {
    Value *value = indices->buffer->value;
    if (!can_be_known(context, value) ||
        (!value->checked && !(value->checked = calloc(1, sizeof(CheckedIndices)))))
        return;
    if (!still_holds(context, value->checked))
        *value->checked = no_views(context);
    value->checked->views[value->checked->noted++ % MOST_VIEWS] =
        (CheckedView){indices->dtype, indices->layout, extent, may_be_negative};
}

static bool is_same_view(const Layout *a, const Layout *b) {
    return a->offset == b->offset && shape_equal(&a->shape, &b->shape) &&
           memcmp(a->strides, b->strides, (size_t)a->shape.ndim * sizeof(int64_t)) == 0;
}

/* Integers are aligned to their size, so any that lie within a contiguous view are its elements. */
static bool includes(const CheckedView *view, const Layout *layout) {
    size_t itemsize = view->dtype->itemsize;
    if (!layout_is_contiguous(&view->layout, itemsize))
        return is_same_view(&view->layout, layout);
    Span all =
        strided_span(&view->layout.shape, view->layout.strides, view->layout.offset, itemsize);
    Span part = strided_span(&layout->shape, layout->strides, layout->offset, itemsize);
    return part.first >= all.first && part.end <= all.end;
}

bool array_has_valid_indices(const Context *context, const Array *indices, int64_t extent,
                             bool may_be_negative) {
    const Value *value = indices->buffer->value;
    const CheckedIndices *checked = can_be_known(context, value) ? value->checked : NULL;
    if (checked && !still_holds(context, checked))
        return false;
    for (int k = 0; checked && k < checked->noted && k < MOST_VIEWS; k++) {
        const CheckedView *view = &checked->views[k];
        if (view->dtype == indices->dtype && view->extent <= extent &&
            (may_be_negative || !view->may_be_negative) && includes(view, &indices->layout))
            return true;
    }
    return false;
}

Array array_of_index_record(Buffer *record, int elements) {
    Array array = {record, record->value->state->device, dtype_of(DTYPE_INT64),
                   .readonly = !elements};
    layout_contiguous(&array.layout, &(Shape){elements > 0, {elements}}, sizeof(int64_t));
    return array;
}
