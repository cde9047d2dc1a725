#pragma once

#include "platform/cluster/logs/log_builder.h"

/// One function per format, each in a file of its own and with a row in job_log.cpp's table. It returns false if the
/// table is not of its format, and else reads all of it.
namespace gpuvp::platform::cluster {

bool read_openb_log(TableReader& table, LogBuilder& builder);
bool read_plain_log(TableReader& table, LogBuilder& builder);
bool read_sacct_log(TableReader& table, LogBuilder& builder);
bool read_swf_log(TableReader& table, LogBuilder& builder);

}  // namespace gpuvp::platform::cluster
