/* The names and sizes of the kernel language's types and operations. */
#include "kernel/kernel.h"

static_assert((int)TYPE_b8 == CUDAOPS_TYPE_BOOL && (int)TYPE_accumulator == CUDAOPS_TYPE_ACCUMULATOR,
              "enum type follows cudaops_type");
static_assert(DIGITS_ACCUMULATOR + SPECIAL_COUNT == CUDAOPS_ACCUMULATOR_WORDS, "the accumulator's layout");

#define OPERATION_ROW(name, operands) {#name, operands},
const struct operation_info operation_info[OP_COUNT] = {ALL_OPERATIONS(OPERATION_ROW)};

const struct type_info type_info[TYPE_COUNT] = {
    [TYPE_none] = {"none", "void", 0},
    [TYPE_b8] = {"b8", "bool", 1},
    [TYPE_i8] = {"i8", "int8_t", 1},
    [TYPE_u8] = {"u8", "uint8_t", 1},
    [TYPE_i16] = {"i16", "int16_t", 2},
    [TYPE_u16] = {"u16", "uint16_t", 2},
    [TYPE_i32] = {"i32", "int32_t", 4},
    [TYPE_u32] = {"u32", "uint32_t", 4},
    [TYPE_i64] = {"i64", "int64_t", 8},
    [TYPE_u64] = {"u64", "uint64_t", 8},
    [TYPE_f32] = {"f32", "float", 4},
    [TYPE_f64] = {"f64", "double", 8},
    [TYPE_accumulator] = {"accumulator", "cudaops_accumulator", sizeof(cudaops_accumulator)},
};
