/* Statuses, and each thread's last message. */
#include "error.h"

#include "arithmetic/portable.h"

#include <stdarg.h>
#include <stdio.h>

static thread_local char last_message[MESSAGE_SIZE];
static thread_local cudaops_status last_status;
static thread_local unsigned long failures;

const char *cudaops_last_error(void)
{
    return last_message;
}

const char *cudaops_strerror(cudaops_status status)
{
    static const char *const names[] = {
        [CUDAOPS_OK] = "success",
        [CUDAOPS_ERROR_INVALID] = "invalid argument",
        [CUDAOPS_ERROR_NO_DEVICE] = "no usable device",
        [CUDAOPS_ERROR_NO_MEMORY] = "out of memory",
        [CUDAOPS_ERROR_UNSUPPORTED] = "unsupported request",
        [CUDAOPS_ERROR_EMPTY] = "empty input",
        [CUDAOPS_ERROR_ARITHMETIC] = "arithmetic fault",
        [CUDAOPS_ERROR_COMPILE] = "kernel does not compile",
        [CUDAOPS_ERROR_DEVICE] = "device fault",
    };
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown status";
}

void error_set(cudaops_status status, const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_message, message, strlen(message) + 1);
    last_status = status;
    failures++;
}

cudaops_status error_status(void)
{
    return last_status;
}

unsigned long error_count(void)
{
    return failures;
}

cudaops_status fail_faults(unsigned faults)
{
    if (faults & FAULT_OFFSETS)
        return fail(
            INVALID,
            "offsets decrease or leave the array; each must be from 0 to n, and no less than the one before");
    if (faults & FAULT_DIVISION)
        return fail(ARITHMETIC, "an integer was divided by zero; guard the division with ?: or a condition");
    if (faults & FAULT_OVERFLOW)
        return fail(ARITHMETIC, "signed integer overflow in an element; use a wider or an unsigned type");
    if (faults & FAULT_SHIFT)
        return fail(ARITHMETIC, "a shift's count was out of range, or a signed value did not fit when "
                                "shifted left; use a wider unsigned type");
    if (faults & FAULT_RANGE)
        return fail(ARITHMETIC, "overflow: a value is out of the range of the integer type that it was "
                                "converted to; use a wider type");
    if (faults & FAULT_RESULT)
        return fail(
            ARITHMETIC,
            "overflow: the exact result does not fit its integer type; use a wider or a floating-point one");
    return fail(EMPTY, "there are no elements (n is 0, or no element meets the condition); a mean, variance, "
                       "minimum or maximum needs one");
}

void failure_save(struct failure *failure, cudaops_status status)
{
    failure->status = status;
    memcpy(failure->message, last_message, sizeof last_message);
}

cudaops_status failure_raise(const struct failure *failure)
{
    if (failure->status != CUDAOPS_OK)
        error_set(failure->status, "%s", failure->message);
    return failure->status;
}
