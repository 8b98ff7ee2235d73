// The container of a PDB: numbered streams, each scattered over blocks of the file.
#pragma once

#include "symbols/file.h"

typedef struct msf_file msf_file;

bool msf_recognise(binary_file *file);

// Returns NULL when the file is damaged. The file must outlive the result.
msf_file *msf_open(binary_file *file);
void msf_close(msf_file *msf);

// 0 for a stream that does not exist.
uint32_t msf_size(const msf_file *msf, uint32_t stream);

bool msf_read(msf_file *msf, uint32_t stream, uint64_t offset, void *buffer, size_t size);
