/* forward.c - hands a blocking call to the real library. */
#include "call.h"

int forward(const call *c)
{
    const side *s = &c->send, *r = &c->recv;

    switch (c->collective) {
    case BARRIER:
        return PMPI_Barrier(c->comm);
    case BCAST:
        return PMPI_Bcast(r->buf, r->count, r->type, c->root, c->comm);
    case REDUCE:
        return PMPI_Reduce(s->buf, r->buf, r->count, r->type, c->op, c->root, c->comm);
    case ALLREDUCE:
        return PMPI_Allreduce(s->buf, r->buf, r->count, r->type, c->op, c->comm);
    case GATHER:
        return PMPI_Gather(s->buf, s->count, s->type, r->buf, r->count, r->type, c->root, c->comm);
    case GATHERV:
        return PMPI_Gatherv(s->buf, s->count, s->type, r->buf, r->counts, r->displs, r->type, c->root,
                            c->comm);
    case SCATTER:
        return PMPI_Scatter(s->buf, s->count, s->type, r->buf, r->count, r->type, c->root, c->comm);
    case SCATTERV:
        return PMPI_Scatterv(s->buf, s->counts, s->displs, s->type, r->buf, r->count, r->type, c->root,
                             c->comm);
    case ALLGATHER:
        return PMPI_Allgather(s->buf, s->count, s->type, r->buf, r->count, r->type, c->comm);
    case ALLGATHERV:
        return PMPI_Allgatherv(s->buf, s->count, s->type, r->buf, r->counts, r->displs, r->type, c->comm);
    case ALLTOALL:
        return PMPI_Alltoall(s->buf, s->count, s->type, r->buf, r->count, r->type, c->comm);
    case ALLTOALLV:
        return PMPI_Alltoallv(s->buf, s->counts, s->displs, s->type, r->buf, r->counts, r->displs, r->type,
                              c->comm);
    case ALLTOALLW:
        return PMPI_Alltoallw(s->buf, s->counts, s->displs, s->types, r->buf, r->counts, r->displs, r->types,
                              c->comm);
    case REDUCE_SCATTER:
        return PMPI_Reduce_scatter(s->buf, r->buf, r->counts, r->type, c->op, c->comm);
    case REDUCE_SCATTER_BLOCK:
        return PMPI_Reduce_scatter_block(s->buf, r->buf, r->count, r->type, c->op, c->comm);
    case SCAN:
        return PMPI_Scan(s->buf, r->buf, r->count, r->type, c->op, c->comm);
    case EXSCAN:
        return PMPI_Exscan(s->buf, r->buf, r->count, r->type, c->op, c->comm);
    }
    return MPI_ERR_INTERN;
}
