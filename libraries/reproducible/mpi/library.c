/* collcheck/reproducible.h over MPI's messages. */
#include "include/collcheck/reproducible.h"

#include "libraries/reproducible/rounds.h"

#include <pthread.h>
#include <stdlib.h>

static int private_comm_key = MPI_KEYVAL_INVALID;

static int free_private_comm(MPI_Comm comm, int key, void *private_comm, void *state)
{
    const int code = MPI_Comm_free(private_comm);

    (void)comm, (void)key, (void)state;
    free(private_comm);
    return code;
}

static void make_key(void)
{
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_private_comm, &private_comm_key, NULL);
}

/* Our messages go over a copy of the communicator, so that none meets a receive of the program's. */
static int find_private_comm(MPI_Comm comm, MPI_Comm **private_comm)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int found = 0;

    pthread_once(&once, make_key);

    int code = MPI_Comm_get_attr(comm, private_comm_key, (void *)private_comm, &found);
    if (code != MPI_SUCCESS || found)
        return code;
    *private_comm = malloc(sizeof(MPI_Comm));
    code = *private_comm ? MPI_Comm_dup(comm, *private_comm) : MPI_ERR_NO_MEM;
    if (code == MPI_SUCCESS)
        return MPI_Comm_set_attr(comm, private_comm_key, *private_comm);
    free(*private_comm);
    return code;
}

static int exchange(const cc_sum *sum, MPI_Comm comm)
{
    MPI_Request *requests = malloc((sum->message_count + 1) * sizeof(MPI_Request));
    int code = requests ? MPI_SUCCESS : MPI_ERR_NO_MEM;

    for (size_t i = 0; code == MPI_SUCCESS && i < sum->message_count; i++) {
        const cc_sum_message *m = &sum->messages[i];

        code = m->sends ? MPI_Isend(m->data, (int)m->bytes, MPI_BYTE, m->peer, 0, comm, &requests[i])
                        : MPI_Irecv(m->data, (int)m->bytes, MPI_BYTE, m->peer, 0, comm, &requests[i]);
    }
    for (size_t i = 0; code == MPI_SUCCESS && i < sum->message_count; i++)
        code = MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    free(requests);
    return code;
}

static int add_up(const void *send, void *receive, cc_sum_terms terms, MPI_Comm comm)
{
    cc_sum sum = {.own = terms, .send = send == MPI_IN_PLACE ? receive : send, .receive = receive};
    cc_sum_state state = CC_SUM_DONE;
    MPI_Comm *private_comm = NULL;
    int joins_two_groups = 0, code = MPI_Comm_test_inter(comm, &joins_two_groups);

    if (code == MPI_SUCCESS)
        code = joins_two_groups ? MPI_ERR_COMM : find_private_comm(comm, &private_comm);
    if (code != MPI_SUCCESS)
        return code;
    MPI_Comm_rank(comm, &sum.rank);
    MPI_Comm_size(comm, &sum.size);
    sum.own.ready = !terms.count || (receive && (sum.send || !terms.addends));
    while (code == MPI_SUCCESS && (state = cc_sum_next_round(&sum)) == CC_SUM_GOES_ON)
        code = exchange(&sum, *private_comm);
    /* After an error, messages may still land in its memory. */
    if (code != MPI_SUCCESS)
        return code;
    cc_sum_free(&sum);
    /* The others would wait for ever, so the program's handler gets its chance to end the job. */
    if (state == CC_SUM_NO_MEMORY)
        MPI_Comm_call_errhandler(comm, MPI_ERR_NO_MEM);
    return state == CC_SUM_DONE ? MPI_SUCCESS : state == CC_SUM_REFUSED ? MPI_ERR_ARG : MPI_ERR_NO_MEM;
}

int collcheck_allreduce(const void *send, void *receive, size_t count, int addends, collcheck_float type,
                        MPI_Comm comm)
{
    const cc_sum_terms terms = {.count = count, .addends = addends, .encoding = (int32_t)type};

    return add_up(send, receive, terms, comm);
}

int collcheck_reduce_scatter(const void *send, void *receive, size_t count, int addends, collcheck_float type,
                             MPI_Comm comm)
{
    const cc_sum_terms terms = {
        .count = count, .addends = addends, .encoding = (int32_t)type, .scatters = true};

    return add_up(send, receive, terms, comm);
}
