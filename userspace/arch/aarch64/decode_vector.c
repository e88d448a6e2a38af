// SPDX-License-Identifier: GPL-2.0-only
/* Floating point, Advanced SIMD and SVE: what they do to the general registers and the flags. */
#include "arch/aarch64/decode.h"

struct pattern {
	uint32_t mask, value;
};

#define MATCHES(word, ...) matches(word, (const struct pattern[]){ __VA_ARGS__, { 0 } })

static bool matches(uint32_t word, const struct pattern *patterns)
{
	for (; patterns->mask; patterns++)
		if ((word & patterns->mask) == patterns->value)
			return true;
	return false;
}

/* Conversions to and from integers, and from fixed point. Bits 18 to 16 say which way. */
static bool converts(uint32_t word)
{
	return MATCHES(word, { 0x7f20fc00, 0x1e200000 }, { 0x7f200000, 0x1e000000 });
}

static bool reads_general(uint32_t word)
{
	if (converts(word))
		return bits(word, 18, 17) == 1 || bits(word, 18, 16) == 7;
	return MATCHES(word, { 0xbfe0ec00, 0x0e000c00 }); /* dup and ins */
}

static bool writes_general(uint32_t word)
{
	return converts(word) ? !reads_general(word) :
				MATCHES(word, { 0xbfe0ec00, 0x0e002c00 }); /* smov and umov */
}

static bool compares(uint32_t word)
{
	return MATCHES(word, { 0xff20fc00, 0x1e202000 }, { 0xff200c00, 0x1e200400 });
}

static bool is_constant(uint32_t word)
{
	return MATCHES(word, { 0x9ff80400, 0x0f000400 }, { 0xff201c00, 0x1e201000 });
}

static bool has_second_input(uint32_t word)
{
	/* Scalar with two or three inputs; fcmp of two registers; vectors of two sizes, or of one. */
	return MATCHES(word, { 0xff200800, 0x1e200800 }, { 0xff000000, 0x1f000000 },
		       { 0xff20fc08, 0x1e202000 }, { 0x9f200c00, 0x0e200000 },
		       { 0x8f200400, 0x0e200400 });
}

void a64_decode_vector(uint32_t word, struct insn *insn)
{
	insn->sets_flags = compares(word);
	if (reads_general(word))
		insn->reads = mask_of(general(word, RN, 8));
	else if (!is_constant(word))
		insn->reads = vector_mask(word, RN) |
			      (has_second_input(word) ? vector_mask(word, RM) : 0);
	if (writes_general(word))
		insn->writes = mask_of(general(word, RD, 8));
	else if (!insn->sets_flags)
		insn->writes = vector_mask(word, RD);
	if (bits(word, 31, 24) == 0x1f)
		insn->reads |= vector_mask(word, RA);
}

/* Whatever could be a general register among its inputs is taken to be one. */
void a64_decode_scalable(uint32_t word, struct insn *insn)
{
	/* addvl and addpl */
	if (MATCHES(word, { 0xffa0f000, 0x04205000 }))
		insn->writes = mask_of(general_or_sp(word, RD, 8));
	/* rdvl; counts of elements, and of a predicate's; and the last active element */
	else if (MATCHES(word, { 0xfffff000, 0x04bf5000 }, { 0xff20e000, 0x0420e000 },
			 { 0xff3fc000, 0x25208000 }, { 0xff38f800, 0x25288800 },
			 { 0xff2ee000, 0x0520a000 }))
		insn->writes = mask_of(general(word, RD, 8));
	insn->reads = insn->writes | mask_of(general_or_sp(word, RN, 8)) |
		      mask_of(general_or_sp(word, RM, 8));
	insn->sets_flags = bits(word, 31, 25) == 0x12;
}
