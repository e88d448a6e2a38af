# SPDX-License-Identifier: GPL-2.0-only

obj-m := reprieve.o
reprieve-y := $(addprefix kmod/,areas.o describe.o descriptor.o device.o errand.o files.o forced.o \
	freeze.o gate.o hold.o incident.o instance.o main.o mirror.o pages.o patch.o queue.o \
	request.o signals.o task_work.o $(SRCARCH).o)

ccflags-y := -I$(src)/include -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'
