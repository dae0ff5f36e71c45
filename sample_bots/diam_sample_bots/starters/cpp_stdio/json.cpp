#include "json.hpp"

#include <charconv>
#include <stdexcept>

namespace json {
namespace {

constexpr int MAX_DEPTH = 256; // the parser recurses, and must not run out of stack
constexpr unsigned REPLACEMENT_CHARACTER = 0xfffd;

void append_utf8(std::string &text, unsigned code) {
    constexpr unsigned LEADS[] = {0x00, 0xc0, 0xe0, 0xf0};
    int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    text += char(LEADS[trailing] | code >> 6 * trailing);
    while (trailing-- > 0) {
        text += char(0x80 | (code >> 6 * trailing & 0x3f));
    }
}

} // namespace

class Parser {
public:
    explicit Parser(std::string_view text) : text_(text) {}

    Value document() {
        Value result = value(0);
        require(at_ == text_.size(), "the end");
        return result;
    }

private:
    // Skips the space on both sides.
    Value value(int depth) {
        require(depth <= MAX_DEPTH, "less nesting");
        Value result;
        skip_space();
        if (take("{")) {
            result.kind_ = Value::Kind::Object;
            sequence("}", [&] {
                skip_space();
                expect("\"");
                result.keys_.push_back(rest_of_string());
                skip_space();
                expect(":");
                result.items_.push_back(value(depth + 1));
            });
        } else if (take("[")) {
            result.kind_ = Value::Kind::Array;
            sequence("]", [&] { result.items_.push_back(value(depth + 1)); });
        } else if (take("\"")) {
            result.kind_ = Value::Kind::String;
            result.text_ = rest_of_string();
        } else if (take("true") || take("false")) {
            result.kind_ = Value::Kind::Boolean;
        } else if (!take("null")) {
            result.kind_ = Value::Kind::Number;
            result.text_ = number();
        }
        skip_space();
        return result;
    }

    template <typename ReadItem> void sequence(const char *close, ReadItem read_item) {
        skip_space();
        if (take(close)) {
            return;
        }
        do {
            read_item();
        } while (take(","));
        expect(close);
    }

    std::string_view number() {
        std::size_t start = at_;
        take("-");
        require(take("0") || take_digits(), "a value");
        if (take(".")) {
            require(take_digits(), "a digit");
        }
        if (take_one_of("eE")) {
            take_one_of("+-");
            require(take_digits(), "a digit");
        }
        return text_.substr(start, at_ - start);
    }

    std::string rest_of_string() {
        std::string result;
        while (!take("\"")) {
            if (take("\\u")) {
                append_utf8(result, code_point());
            } else if (take("\\")) {
                std::size_t escape = std::string_view("\"\\/bfnrt").find(peek());
                require(escape != std::string_view::npos, "an escape");
                result += "\"\\/\b\f\n\r\t"[escape];
                at_++;
            } else {
                require(static_cast<unsigned char>(peek()) >= ' ', "a closing quote");
                result += text_[at_++];
            }
        }
        return result;
    }

    // Past U+FFFF, a character is written as two escapes: a high and a low surrogate.
    unsigned code_point() {
        unsigned first = hex_digits();
        if (first < 0xd800 || first > 0xdfff) {
            return first;
        }
        std::size_t after_first = at_;
        if (first < 0xdc00 && take("\\u")) {
            if (unsigned second = hex_digits(); second >= 0xdc00 && second <= 0xdfff) {
                return 0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00);
            }
        }
        at_ = after_first;
        return REPLACEMENT_CHARACTER;
    }

    unsigned hex_digits() {
        std::string_view digits = text_.substr(at_, 4);
        unsigned code = 0;
        auto read = std::from_chars(digits.data(), digits.data() + digits.size(), code, 16);
        require(read.ptr - digits.data() == 4, "four hexadecimal digits");
        at_ += 4;
        return code;
    }

    char peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }

    bool take(std::string_view word) {
        bool found = text_.substr(at_, word.size()) == word;
        at_ += found ? word.size() : 0;
        return found;
    }

    bool take_one_of(std::string_view characters) {
        bool found = characters.find(peek()) != std::string_view::npos;
        at_ += found;
        return found;
    }

    bool take_run_of(std::string_view characters) {
        std::size_t start = at_;
        while (take_one_of(characters)) {
        }
        return at_ > start;
    }

    bool take_digits() { return take_run_of("0123456789"); }

    void skip_space() { take_run_of(" \t\r\n"); }

    void expect(const char *word) { require(take(word), word); }

    void require(bool valid, const char *expected) const {
        if (!valid) {
            throw std::runtime_error("bad JSON at byte " + std::to_string(at_) + ": expected " +
                                     expected);
        }
    }

    std::string_view text_;
    std::size_t at_ = 0;
};

void Value::require(Kind kind, const char *name) const {
    if (kind_ != kind) {
        throw std::runtime_error(std::string("expected a JSON ") + name);
    }
}

int Value::integer() const {
    require(Kind::Number, "integer");
    int result = 0;
    const char *end = text_.data() + text_.size();
    auto read = std::from_chars(text_.data(), end, result);
    if (read.ec != std::errc() || read.ptr != end) {
        throw std::runtime_error("expected a 32-bit integer, not " + text_);
    }
    return result;
}

const std::string &Value::string() const {
    require(Kind::String, "string");
    return text_;
}

const std::vector<Value> &Value::array() const {
    require(Kind::Array, "array");
    return items_;
}

const Value &Value::operator[](std::string_view key) const {
    require(Kind::Object, "object");
    for (std::size_t i = 0; i < keys_.size(); i++) {
        if (keys_[i] == key) {
            return items_[i];
        }
    }
    static const Value absent{};
    return absent;
}

Value parse(std::string_view text) { return Parser(text).document(); }

std::string quote(std::string_view text) {
    constexpr char HEX[] = "0123456789abcdef";
    std::string result = "\"";
    for (unsigned char c : text) {
        if (c < ' ' || c == '"' || c == '\\') {
            result += {'\\', 'u', '0', '0', HEX[c / 16], HEX[c % 16]};
        } else {
            result += char(c);
        }
    }
    return result + '"';
}

} // namespace json
