// As much JSON as the arena's messages need. You need not edit this file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace json {

// The accessors throw std::runtime_error for a value of another kind.
class Value {
public:
    bool is_null() const { return kind_ == Kind::Null; }
    int integer() const;
    const std::string &string() const;
    const std::vector<Value> &array() const;

    // An object's field. An absent one reads as null.
    const Value &operator[](std::string_view key) const;

private:
    friend class Parser;
    enum class Kind { Null, Boolean, Number, String, Array, Object };

    void require(Kind kind, const char *name) const;

    Kind kind_ = Kind::Null;
    std::string text_;              // a string's contents, or a number as it was written
    std::vector<std::string> keys_; // an object's
    std::vector<Value> items_;      // an array's, or an object's in the order of its keys
};

// Reads one JSON value, of any kind. Throws std::runtime_error for anything else.
Value parse(std::string_view text);

// UTF-8 text as a JSON string, on one line.
std::string quote(std::string_view text);

} // namespace json
