#include "harness/symbols/control_flow.h"

#include "support/memory.h"

#include <capstone/capstone.h>
#include <elf.h>
#include <stdlib.h>

struct cc_decoder {
    csh handle;
    cs_insn *instruction;
    bool is_x86;
};

cc_decoder *cc_decoder_open(unsigned machine)
{
    const bool is_x86 = machine == EM_X86_64;
    csh handle;

    if ((!is_x86 && machine != EM_AARCH64) ||
        cs_open(is_x86 ? CS_ARCH_X86 : CS_ARCH_ARM64, is_x86 ? CS_MODE_64 : CS_MODE_ARM, &handle) !=
            CS_ERR_OK)
        return NULL;
    cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);

    cc_decoder *decoder = cc_alloc(1, sizeof *decoder);
    *decoder = (cc_decoder){handle, cs_malloc(handle), is_x86};
    return decoder;
}

void cc_decoder_close(cc_decoder *decoder)
{
    if (!decoder)
        return;
    cs_free(decoder->instruction, 1);
    cs_close(&decoder->handle);
    free(decoder);
}

static void read_x86(csh handle, const cs_insn *read, cc_instruction *instruction)
{
    const cs_x86_op *operand = read->detail->x86.operands;

    instruction->flow = read->id == X86_INS_CALL                   ? CC_CALLS
                        : read->id == X86_INS_JMP                  ? CC_JUMPS
                        : cs_insn_group(handle, read, CS_GRP_JUMP) ? CC_BRANCHES
                        : cs_insn_group(handle, read, CS_GRP_RET)  ? CC_RETURNS
                                                                   : CC_GOES_ON;
    if (read->detail->x86.op_count && operand->type == X86_OP_IMM)
        instruction->target = (uint64_t)operand->imm;
    else if (read->detail->x86.op_count && operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
        instruction->target = instruction->next + (uint64_t)operand->mem.disp;
}

static void read_arm64(csh handle, const cs_insn *read, cc_instruction *instruction)
{
    const cs_arm64 *detail = &read->detail->arm64;
    const bool always =
        read->id == ARM64_INS_BR || (read->id == ARM64_INS_B && detail->cc == ARM64_CC_INVALID);

    instruction->flow = read->id == ARM64_INS_BL || read->id == ARM64_INS_BLR ? CC_CALLS
                        : read->id == ARM64_INS_RET                           ? CC_RETURNS
                        : always                                              ? CC_JUMPS
                        : cs_insn_group(handle, read, CS_GRP_JUMP)            ? CC_BRANCHES
                                                                              : CC_GOES_ON;
    if (detail->op_count && detail->operands[detail->op_count - 1].type == ARM64_OP_IMM)
        instruction->target = (uint64_t)detail->operands[detail->op_count - 1].imm;
}

void cc_decode(cc_decoder *decoder, const uint8_t *bytes, size_t length, uint64_t address, cc_code *code)
{
    while (length) {
        cc_instruction instruction = {.address = address};

        if (cs_disasm_iter(decoder->handle, &bytes, &length, &address, decoder->instruction)) {
            instruction.next = address;
            (decoder->is_x86 ? read_x86 : read_arm64)(decoder->handle, decoder->instruction, &instruction);
        } else {
            /* What Capstone does not know is a newer vector instruction, and no branch. */
            const size_t step = cc_min_size(decoder->is_x86 ? 1 : 4, length);

            bytes += step;
            length -= step;
            instruction.next = address += step;
        }
        code->at = cc_reserve(code->at, &code->capacity, code->count + 1, sizeof instruction);
        code->at[code->count++] = instruction;
    }
}

static int by_address(const void *a, const void *b)
{
    const cc_instruction *left = a, *right = b;

    return (left->address > right->address) - (left->address < right->address);
}

const cc_instruction *cc_instruction_at(const cc_code *code, uint64_t address)
{
    return code->count ? bsearch(&(cc_instruction){.address = address}, code->at, code->count,
                                 sizeof *code->at, by_address)
                       : NULL;
}

typedef struct {
    size_t successors[2];
    int successor_count;
    bool is_probe, has_predecessor;
    bool is_led_to, leads_on;
} node;

static void link_to(const cc_code *code, node *nodes, node *from, uint64_t address)
{
    const cc_instruction *to = cc_instruction_at(code, address);

    /* A jump through a table counts as leaving. Its targets count as entries, and have probes of their own.
     */
    from->leads_on |= !to;
    if (to) {
        from->successors[from->successor_count++] = (size_t)(to - code->at);
        nodes[to - code->at].has_predecessor = true;
    }
}

static void link_all(const cc_code *code, node *nodes)
{
    for (size_t i = 0; i < code->count; i++) {
        const cc_instruction *instruction = &code->at[i];

        nodes[i].leads_on = instruction->flow == CC_RETURNS;
        if (instruction->flow == CC_BRANCHES || instruction->flow == CC_JUMPS)
            link_to(code, nodes, &nodes[i], instruction->target);
        if (instruction->flow != CC_JUMPS && instruction->flow != CC_RETURNS)
            link_to(code, nodes, &nodes[i], instruction->next);
    }
}

/* One pass each way. Returns whether it changed anything. */
static bool spread(node *nodes, size_t count)
{
    bool changed = false;

    for (size_t i = 0; i < count; i++) {
        const node *from = &nodes[i];
        node *back = &nodes[count - 1 - i];

        for (int k = 0; from->is_led_to && k < from->successor_count; k++) {
            node *to = &nodes[from->successors[k]];

            if (!to->is_probe && !to->is_led_to)
                changed = to->is_led_to = true;
        }
        for (int k = 0; !back->is_probe && !back->leads_on && k < back->successor_count; k++)
            if (nodes[back->successors[k]].leads_on)
                changed = back->leads_on = true;
    }
    return changed;
}

bool cc_mark_what_ran(cc_code *code, uint64_t callback, const cc_map *returns)
{
    node *nodes = cc_alloc(code->count, sizeof *nodes);
    bool has_probe = false, was_entered = false;

    if (code->count)
        qsort(code->at, code->count, sizeof *code->at, by_address);
    link_all(code, nodes);
    for (size_t i = 0; i < code->count; i++) {
        nodes[i].is_probe = code->at[i].flow == CC_CALLS && code->at[i].target == callback;
        nodes[i].is_led_to = !nodes[i].has_predecessor || !i;
        if (nodes[i].is_probe)
            nodes[i].is_led_to = nodes[i].leads_on = cc_map_get(returns, code->at[i].next);
        has_probe |= nodes[i].is_probe;
        was_entered |= nodes[i].is_probe && nodes[i].is_led_to;
    }
    while (was_entered && spread(nodes, code->count))
        continue;
    for (size_t i = 0; i < code->count; i++)
        code->at[i].has_run = was_entered && nodes[i].is_led_to && nodes[i].leads_on;
    free(nodes);
    return has_probe;
}
