// SPDX-License-Identifier: GPL-2.0-only
/*
 * An object is read through its layout, and whatever memory that reading touched is watched. So
 * inputs that move to another block are followed, and fields that the layout does not name, such
 * as marks and use lists, cost nothing.
 *
 * A store only marks its object. The object is read again at the compiler's next call or return,
 * when an update that takes several stores is whole and the stack is still the writer's.
 */
#include "tracer.h"

#include <pub_tool_aspacemgr.h>
#include <pub_tool_xarray.h>

#define GRAIN 4
#define PAGE_BYTES (1UL << PAGE_SHIFT)
#define MAX_NAME 80

struct object {
	Addr address;
	enum group group;
	UInt number;
	Bool described, dirty, released;
	struct object *next_dirty, *older;
	ULong opcode, type;
	XArray *slots;
};

struct page {
	VgHashNode node; /* keyed by its number */
	struct object *owners[PAGE_BYTES / GRAIN];
};

struct formula layouts[GROUP_COUNT][KEYS];
UChar page_filter[FILTER_SIZE];

static VgHashTable *pages;
static struct object *newest, *dirty, **dirty_end = &dirty;
static Bool overflowed;

static struct page *page_at(Addr address)
{
	UWord number = address >> PAGE_SHIFT;

	return page_filter[number % FILTER_SIZE] ? VG_(HT_lookup)(pages, number) : NULL;
}

static struct object *owner_of(Addr address)
{
	struct page *page = page_at(address);
	struct object *owner = page ? page->owners[address % PAGE_BYTES / GRAIN] : NULL;

	return owner && !owner->released ? owner : NULL;
}

static void watch(struct object *object, Addr start, SizeT size)
{
	for (Addr at = VG_ROUNDDN(start, GRAIN); at < start + size; at += GRAIN) {
		struct page *page = page_at(at);

		if (!page) {
			page = VG_(calloc)("page", 1, sizeof(*page));
			page->node.key = at >> PAGE_SHIFT;
			page_filter[page->node.key % FILTER_SIZE] = 1;
			VG_(HT_add_node)(pages, page);
		}
		page->owners[at % PAGE_BYTES / GRAIN] = object;
	}
}

static void release(Addr start, SizeT size)
{
	for (Addr at = VG_ROUNDDN(start, GRAIN); at < start + size; at += GRAIN) {
		struct page *page = page_at(at);
		struct object **owner;

		if (!page) {
			at = VG_ROUNDDN(at, PAGE_BYTES) + PAGE_BYTES - GRAIN;
			continue;
		}
		owner = &page->owners[at % PAGE_BYTES / GRAIN];
		if (*owner && (*owner)->address == at)
			(*owner)->released = True;
		*owner = NULL;
	}
}

static Bool readable(Addr address, SizeT size)
{
	return address + size > address &&
	       VG_(am_is_valid_for_client)(address, size, VKI_PROT_READ);
}

SizeT client_string_length(Addr address, SizeT most)
{
	const HChar *string = client_pointer(address);
	SizeT length = 0;

	while (length < most && readable(address + length, 1) && string[length])
		length++;
	return length;
}

static uint64_t load(uint64_t address, unsigned int size, void *watcher)
{
	uint64_t value = 0;

	if (!readable(address, size))
		return 0;
	VG_(memcpy)(&value, client_pointer(address), size);
	if (watcher)
		watch(watcher, address, size);
	return value;
}

static ULong read_field(struct object *object, enum key key)
{
	struct formula_scope scope = { { [VAR_SELF] = object->address }, load, object };

	return formula_evaluate(&layouts[object->group][key], &scope);
}

/* What a field points to is shared between objects and never changes, so it is not watched. */
static Addr follow_field(const struct object *object, enum key key, ULong value)
{
	struct formula_scope scope = { { [VAR_SELF] = object->address, [VAR_VALUE] = value },
				       load };

	return formula_evaluate(&layouts[object->group][key], &scope);
}

static void report(const struct object *object, struct record record, Addr bytes)
{
	record.frame = calls_frame();
	record.object = object->number;
	output_record(record, client_pointer(bytes));
}

static void read_slots(struct object *object)
{
	UInt count = VG_MIN(read_field(object, KEY_COUNT), TRACE_MAX_SLOTS);
	UInt known = VG_(sizeXA)(object->slots);
	Addr slots = read_field(object, KEY_SLOTS);

	if (count < known) {
		VG_(dropTailXA)(object->slots, known - count);
		report(object, (struct record){ RECORD_TRIM, .index = count }, 0);
	}
	for (UInt i = 0; i < count; i++) {
		ULong value = load(slots + i * sizeof(value), sizeof(value), object);

		if (object->group == GROUP_NODE)
			value = objects_node_at(value);
		if (i >= known)
			VG_(addToXA)(object->slots, &value);
		else if (value != *(ULong *)VG_(indexXA)(object->slots, i))
			VG_(replaceIndexXA)(object->slots, i, &value);
		else
			continue;
		report(object, (struct record){ RECORD_SLOT, .index = i, .value = value }, 0);
	}
}

static void read_object(struct object *object)
{
	ULong opcode = read_field(object, KEY_OPCODE), type = read_field(object, KEY_TYPE);

	if (opcode != object->opcode || !object->described) {
		Addr name = follow_field(object, KEY_NAME, opcode);
		SizeT length = client_string_length(name, MAX_NAME);

		report(object, (struct record){ RECORD_OPCODE, length, .value = opcode }, name);
	}
	if (type != object->type) {
		Addr range = follow_field(object, KEY_RANGE, type);
		SizeT length = readable(range, 2 * sizeof(double)) ? 2 * sizeof(double) : 0;

		report(object, (struct record){ RECORD_TYPE, length, .value = type }, range);
	}
	object->opcode = opcode;
	object->type = type;
	object->described = True;
	read_slots(object);
}

static void create(enum group group, Addr address)
{
	UInt number = newest ? newest->number + 1 : 1;
	struct object *object;

	overflowed |= number > TRACE_MAX_OBJECTS;
	if (overflowed || !readable(address, 1))
		return;
	object = VG_(malloc)("object", sizeof(*object));
	*object = (struct object){ address, group, number, .older = newest };
	object->slots = VG_(newXA)(VG_(malloc), "slots", VG_(free), sizeof(ULong));
	newest = object;
	watch(object, address, 1);
	output_record((struct record){ RECORD_NEW, 0, calls_frame(), calls_subject(), group,
				       follow_field(object, KEY_ID, 0) },
		      NULL);
	read_object(object);
}

void objects_on_call(enum group group, struct formula_scope *call)
{
	Addr address;

	call->load = load;
	address = formula_evaluate(&layouts[group][KEY_ADDRESS], call);
	objects_settle();
	if (group == GROUP_RELEASE || group == GROUP_REUSE)
		release(address, (UInt)formula_evaluate(&layouts[group][KEY_SIZE], call));
	else
		create(group, address);
}

void objects_on_store(Addr address, UWord size)
{
	for (Addr at = VG_ROUNDDN(address, GRAIN); at < address + size; at += GRAIN) {
		struct object *object = owner_of(at);

		if (!object || object->dirty)
			continue;
		object->dirty = True;
		object->next_dirty = NULL;
		*dirty_end = object;
		dirty_end = &object->next_dirty;
	}
}

void objects_settle(void)
{
	for (; dirty; dirty = dirty->next_dirty) {
		dirty->dirty = False;
		read_object(dirty);
	}
	dirty_end = &dirty;
}

UInt objects_node_at(Addr address)
{
	const struct object *object = owner_of(address);

	if (!object || object->address != address || object->group != GROUP_NODE)
		return 0;
	return object->number;
}

Bool objects_overflowed(void)
{
	return overflowed;
}

void objects_reset(void)
{
	while (newest) {
		struct object *object = newest;

		newest = object->older;
		VG_(deleteXA)(object->slots);
		VG_(free)(object);
	}
	if (pages)
		VG_(HT_destruct)(pages, VG_(free));
	pages = VG_(HT_construct)("pages");
	VG_(memset)(page_filter, 0, sizeof(page_filter));
	overflowed = False;
}
