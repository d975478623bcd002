/* Remembers the sizes that the program has asked malloc for, which malloc itself rounds up and forgets.
 *
 * A block shares its place in the table with others, and only the latest is known. */
#include "harness/watch/shim/shim.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT_BITS = 4, PLACE_BITS = 16, SIZE_BITS = 36 };

/* The rest of the address, and then the size. */
static _Atomic uint64_t blocks[1 << PLACE_BITS];
static _Atomic bool is_following;

void cc_shim_follow_allocations(void)
{
    is_following = true;
}

static _Atomic uint64_t *place_of(uintptr_t address)
{
    return &blocks[(address >> ALIGNMENT_BITS ^ address >> (ALIGNMENT_BITS + PLACE_BITS)) %
                   (1 << PLACE_BITS)];
}

static uint64_t tag_of(uintptr_t address)
{
    return (uint64_t)address >> (ALIGNMENT_BITS + PLACE_BITS) << SIZE_BITS;
}

static size_t size_at(uintptr_t address)
{
    const uint64_t size = atomic_load_explicit(place_of(address), memory_order_relaxed) ^ tag_of(address);

    return size >> SIZE_BITS || address % (1 << ALIGNMENT_BITS) ? 0 : size;
}

size_t cc_shim_allocated_at(const void *address)
{
    return size_at((uintptr_t)address);
}

static void *remember(void *block, size_t size)
{
    const uintptr_t address = (uintptr_t)block;

    if (is_following && block && !(size >> SIZE_BITS) && address % (1 << ALIGNMENT_BITS) == 0)
        atomic_store_explicit(place_of(address), tag_of(address) | size, memory_order_relaxed);
    return block;
}

static void forget(uintptr_t address)
{
    if (is_following && size_at(address))
        atomic_store_explicit(place_of(address), 0, memory_order_relaxed);
}

/* Sets the function pointer at `function`. The loader can do without memory while it looks one up. */
static bool find_next(_Atomic(void *) *known, const char *name, void *function)
{
    static _Thread_local __attribute__((tls_model("initial-exec"))) volatile bool is_looking;
    void *symbol = *known;

    if (!symbol && !is_looking) {
        is_looking = true;
        *known = symbol = cc_shim_real_dlsym()(RTLD_NEXT, name);
        is_looking = false;
    }
    memcpy(function, &symbol, sizeof symbol);
    return symbol;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
CC_EXPORT void *malloc(size_t size)
{
    static _Atomic(void *) known;
    void *(*next)(size_t);

    return find_next(&known, "malloc", &next) ? remember(next(size), size) : NULL;
}

CC_EXPORT void *calloc(size_t count, size_t size)
{
    static _Atomic(void *) known;
    void *(*next)(size_t, size_t);

    return find_next(&known, "calloc", &next) ? remember(next(count, size), count * size) : NULL;
}

CC_EXPORT void *realloc(void *block, size_t size)
{
    static _Atomic(void *) known;
    void *(*next)(void *, size_t);

    forget((uintptr_t)block);
    return find_next(&known, "realloc", &next) ? remember(next(block, size), size) : NULL;
}

/* A program that asks may use all of it. */
CC_EXPORT size_t malloc_usable_size(void *block)
{
    static _Atomic(void *) known;
    size_t (*next)(void *);

    forget((uintptr_t)block);
    return find_next(&known, "malloc_usable_size", &next) ? next(block) : 0;
}

CC_EXPORT void free(void *block)
{
    static _Atomic(void *) known;
    void (*next)(void *);

    forget((uintptr_t)block);
    if (block && find_next(&known, "free", &next))
        next(block);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
