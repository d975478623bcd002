/* The main function of a program that has both wrong and legal cases on one subject. `PROGRAM NAME` runs one
 * case, and `PROGRAM legal` all that are legal. With no argument it lists the wrong ones, as wrong.c does. */
#ifndef CC_TESTS_PROGRAMS_CASES_H
#define CC_TESTS_PROGRAMS_CASES_H

#include "tests/programs/common.h"

typedef struct {
    const char *name;
    void (*run)(void);
    const char *finding; /* NULL if it is legal */
} program_case;

static inline void begin_world(void)
{
    start(MPI_THREAD_SINGLE);
}

static inline void end_world(void)
{
    MPI_Finalize();
}

static inline int run_cases(const program_case *cases, size_t count, const char *name, void (*begin)(void),
                            void (*end)(void))
{
    size_t ran = 0;

    if (!name) {
        for (size_t i = 0; i < count; i++)
            if (cases[i].finding)
                printf("%s %s\n", cases[i].name, cases[i].finding);
        return 0;
    }
    begin();
    for (size_t i = 0; i < count; i++) {
        if (strcmp(name, cases[i].name) == 0 || (strcmp(name, "legal") == 0 && !cases[i].finding)) {
            cases[i].run();
            ran++;
        }
    }
    end();
    return !ran;
}

#endif
