#pragma once

#include <filesystem>
#include <string>
#include <string_view>

/// The secret that a server asks of its clients: one line of text in a file.
namespace gpuvp::bridge {

/// gpuvp/token in the user's configuration folder.
std::filesystem::path default_token_file();

/// Throws an InputError that names the file.
std::string read_token(const std::filesystem::path& file);

/// Writes a new random token that only its owner can read, unless the file exists. Returns whether it did.
bool make_token_file(const std::filesystem::path& file);

/// How long it takes does not tell how much of `offered` is right.
bool is_same_token(std::string_view offered, std::string_view token);

}  // namespace gpuvp::bridge
