// SPDX-License-Identifier: GPL-2.0-only
#include "record/core.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/procfs.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/file.h"
#include "record/excerpt.h"

enum {
	MAX_NOTES = 4096,
	LEAST_BYTES = 4 * ARCH_PAGE
};

/* The file is a header, the pages, the notes and then the segments' table. */
struct core {
	struct excerpt excerpt;
	int fd;
	unsigned int segment_count, page_count, notes_size;
	Elf64_Phdr segments[1 + CORE_MAX_PAGES];
	char notes[MAX_NOTES];
};

const char *core_refusal(const struct subject *subject, const struct settings *settings)
{
	if (!settings->cores)
		return "the settings say cores = no";
	if (!subject->dumpable)
		return "the process was not dumpable";
	if (subject->core_limit < LEAST_BYTES)
		return "its RLIMIT_CORE allowed none (`ulimit -c`, or LimitCORE= in its unit)";
	return NULL;
}

bool core_sites_have(const struct core_sites *sites, uint64_t site)
{
	for (unsigned int i = 0; i < MIN(sites->count, CORE_MAX_SITES); i++)
		if (sites->sites[i] == site)
			return true;
	return false;
}

void core_sites_add(struct core_sites *sites, uint64_t site)
{
	sites->sites[sites->count++ % CORE_MAX_SITES] = site;
}

static int mark_undumpable(struct excerpt *excerpt)
{
	struct mapping *mapping = NULL;
	char path[32], *line = NULL, *end;
	FILE *smaps;
	size_t size;
	int err;

	snprintf(path, sizeof(path), "/proc/%d/smaps", excerpt->subject->pid);
	smaps = fopen(path, "re");
	if (!smaps)
		return -errno;
	while (getline(&line, &size, smaps) > 0) {
		uint64_t start = strtoull(line, &end, 16);

		if (*end == '-')
			mapping = excerpt_mapping(excerpt, start);
		else if (mapping && !strncmp(line, "VmFlags:", 8) &&
			 (strstr(line, " dd") || strstr(line, " io")))
			mapping->flags |= MAPPING_NODUMP;
	}
	/* It is empty once the main thread has left. */
	err = ferror(smaps) || !line || !*line ? -EIO : 0;
	free(line);
	fclose(smaps);
	return err;
}

static void add_note_of(struct core *core, const char *owner, unsigned int type, const void *data,
			size_t size)
{
	struct {
		Elf64_Nhdr header;
		char name[8];
	} note = { { strlen(owner) + 1, size, type } };

	memcpy(note.name, owner, note.header.n_namesz);
	memcpy(mempcpy(core->notes + core->notes_size, &note, sizeof(note)), data, size);
	core->notes_size += sizeof(note) + roundup(size, 4);
}

static void add_note(struct core *core, unsigned int type, const void *data, size_t size)
{
	add_note_of(core, "CORE", type, data, size);
}

/* The thread pointer, if it is a set of its own, and the bits of a return address that sign it. */
static void add_linux_notes(struct core *core, const struct regs *regs)
{
	const uint64_t user = (1UL << 55) - 1, signature = user ^ arch.strip(user);

	for (const struct regset *set = arch.regsets + 1;
	     set < arch.regsets + ARCH_REGSETS && set->size; set++)
		add_note_of(core, "LINUX", set->type, (const char *)regs + set->offset, set->size);
	if (signature)
		add_note_of(core, "LINUX", NT_ARM_PAC_MASK, (uint64_t[]){ signature, signature },
			    2 * sizeof(signature));
}

static void add_notes(struct core *core, const struct incident *in, const struct subject *subject)
{
	struct elf_prstatus status = { .pr_info.si_signo = in->signo,
				       .pr_cursig = in->signo,
				       .pr_sighold = in->thread.blocked,
				       .pr_pid = in->thread.tid,
				       .pr_ppid = in->parent,
				       .pr_fpvalid = 1 };
	struct elf_prpsinfo process = {
		.pr_uid = in->uid, .pr_gid = in->gid, .pr_pid = in->pid, .pr_ppid = in->parent
	};
	siginfo_t info = { .si_signo = in->signo, .si_code = in->code };

	memcpy(status.pr_reg, &in->thread.regs, sizeof(status.pr_reg));
	snprintf(process.pr_fname, sizeof(process.pr_fname), "%.15s", subject->name);
	snprintf(process.pr_psargs, sizeof(process.pr_psargs), "%.79s", subject->program);
	if (in->code > 0)
		memcpy(&info.si_addr, &in->address, sizeof(info.si_addr));
	add_note(core, NT_PRSTATUS, &status, sizeof(status));
	add_note(core, NT_PRPSINFO, &process, sizeof(process));
	add_note(core, NT_SIGINFO, &info, sizeof(info));
	add_note(core, NT_AUXV, subject->auxv, subject->auxv_size);
	add_note(core, NT_PRFPREG, in->thread.fpregs, arch.fpregs_size);
	add_linux_notes(core, &in->thread.regs);
}

static int write_page(struct core *core, uint64_t address)
{
	struct incident *in = core->excerpt.in;
	unsigned int prot = excerpt_mapping(&core->excerpt, address)->prot;
	unsigned int flags = PF_R | (prot & PROT_WRITE ? PF_W : 0) | (prot & PROT_EXEC ? PF_X : 0);
	Elf64_Phdr *last = &core->segments[core->segment_count - 1];
	char page[ARCH_PAGE];

	if (in->ops->read(in, address, page, sizeof(page)) != sizeof(page))
		return 0;
	core->page_count++;
	if (last->p_vaddr + last->p_memsz != address || last->p_flags != flags) {
		last = &core->segments[core->segment_count++];
		*last = (Elf64_Phdr){ PT_LOAD, flags, core->page_count * ARCH_PAGE, address,
				      .p_align = ARCH_PAGE };
	}
	last->p_filesz = last->p_memsz += ARCH_PAGE;
	return file_write_all(core->fd, page, sizeof(page));
}

static int write_tables(struct core *core)
{
	uint64_t notes = (1 + core->page_count) * ARCH_PAGE;
	size_t padded = roundup(core->notes_size, 8);
	const Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_CORE,
		.e_machine = arch.machine,
		.e_version = EV_CURRENT,
		.e_phoff = notes + padded,
		.e_ehsize = sizeof(header),
		.e_phentsize = sizeof(Elf64_Phdr),
		.e_phnum = core->segment_count,
	};

	core->segments[0] = (Elf64_Phdr){ PT_NOTE, .p_offset = notes, .p_filesz = core->notes_size,
					  .p_align = 4 };
	if (pwrite(core->fd, &header, sizeof(header), 0) < 0)
		return -errno;
	return file_write_all(core->fd, core->notes, padded) ?:
		       file_write_all(core->fd, core->segments,
				      core->segment_count * sizeof(Elf64_Phdr));
}

static int write_core(struct core *core, const struct report *report, bool read_smaps)
{
	struct excerpt *excerpt = &core->excerpt;
	uint64_t room = excerpt->subject->core_limit - ARCH_PAGE - MAX_NOTES;
	int err;

	excerpt->limit = MIN(CORE_MAX_PAGES, room / (ARCH_PAGE + sizeof(Elf64_Phdr)));
	excerpt->mapping_count = excerpt->in->ops->mappings(excerpt->in, &excerpt->mappings);
	if (excerpt->mapping_count < 0)
		return excerpt->mapping_count;
	err = read_smaps ? mark_undumpable(excerpt) : 0;
	excerpt_choose(excerpt, report);
	add_notes(core, excerpt->in, excerpt->subject);
	lseek(core->fd, ARCH_PAGE, SEEK_SET);
	for (unsigned int i = 0; !err && i < excerpt->count; i++)
		err = write_page(core, excerpt->pages[i]);
	free(excerpt->mappings);
	err = err ?: write_tables(core);
	if (!err && fcntl(core->fd, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_WRITE))
		err = -errno;
	return err;
}

int core_make(struct incident *in, const struct subject *subject, const struct report *report,
	      bool read_smaps)
{
	struct core *core = calloc(1, sizeof(*core));
	int fd, err;

	if (!core)
		return -ENOMEM;
	core->excerpt.in = in;
	core->excerpt.subject = subject;
	core->segment_count = 1;
	fd = core->fd = memfd_create("core", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	err = fd < 0 ? -errno : write_core(core, report, read_smaps);
	if (err && fd >= 0)
		close(fd);
	free(core);
	return err ?: fd;
}
