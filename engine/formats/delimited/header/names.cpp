#include "formats/delimited/header/names.h"

#include <algorithm>
#include <string>
#include <unordered_map>
#include <vector>

#include "formats/characters.h"
#include "formats/delimited/cells.h"
#include "formats/separators.h"

namespace cleave::engine {
namespace {

constexpr std::string_view sure_words =
    "id name description descr title email url uri username firstname lastname surname fullname filename "
    "hostname timestamp datetime uuid guid sku isbn category label col column identifier "
    "nachname vorname bezeichnung beschreibung kategorie nom prénom prenom libellé nombre apellido "
    "descripción descripcion nome cognome descrizione descrição naam voornaam achternaam omschrijving "
    "namn navn nazwa nazwisko имя фамилия название 姓名 名称 名前 氏名 이름";

constexpr std::string_view likely_words =
    "abbreviation account action address age agency agent airline airport album alias amount animal "
    "answer area artist assignee attribute author balance body branch brand breed browser business "
    "campaign capital carrier channel child city class client code color colour command comment "
    "comments company condition contact content context continent cost count country county course "
    "created currency customer data database date day definition department dept desc dest "
    "destination detail details device director district division domain driver dst duration employee "
    "end entity error event example family feature field file first flag folder format from fruit "
    "function gender genre grade group hash header headline height home host image index industry "
    "input ip item job key keyword kind lang language last lat latitude length level line link locale "
    "location lon longitude mail manager manufacturer meaning member message method metric mobile "
    "mode model module month msg nationality network no note notes num number object occupation "
    "office operation order org organisation organization origin os output owner package page parent "
    "password path payload person phone phrase place plan platform player position postal postcode "
    "price priority product profession project prompt property provider province publisher qty "
    "quantity query question rank rate rating reason recipient ref reference region remark remarks "
    "request resource response result review role route salary school score section sector segment "
    "sender sentence sentiment server service session severity sex site size slug source species src "
    "stage start state station status store street subject summary supplier symbol table tag tags "
    "target task team tel term text ticker time timezone to token topic total town translation type "
    "unit updated user val value var variable vendor version website weight word year zip zipcode "
    "zone adresse anzahl artikel bemerkung betrag datum farbe firma kunde land menge nummer ort plz "
    "preis stadt strasse straße typ wert catégorie commentaire pays prix produit quantité société "
    "statut ville cantidad ciudad cliente código codigo dirección estado fecha país pais precio "
    "producto tipo valor cidade produto città indirizzo paese prezzo prodotto plaats prijs stad "
    "woonplaats miasto город страна адрес 城市 地址 国家 住所";

int word_score(std::string_view word) {
  static const auto scores = [] {
    std::unordered_map<std::string, int> known;
    for (const std::string_view sure : split_at(sure_words, ' ')) known.emplace(folded_name(sure), 2);
    for (const std::string_view likely : split_at(likely_words, ' ')) known.emplace(folded_name(likely), 1);
    return known;
  }();
  const auto found = scores.find(folded_name(word));
  return found == scores.end() ? 0 : found->second;
}

// "billTo_address2" gives bill, To and address.
std::vector<std::string_view> words_in(std::string_view text) {
  const auto is_in_word = [](char byte) { return is_letter(byte) || !is_ascii(byte); };
  std::vector<std::string_view> words;
  for (size_t at = 0; at < text.size();) {
    const size_t begin = at++;
    if (!is_in_word(text[begin])) continue;
    while (at < text.size() && is_in_word(text[at]) && !(is_lower(text[at - 1]) && is_upper(text[at]))) ++at;
    words.push_back(text.substr(begin, at - begin));
  }
  return words;
}

}  // namespace

int name_score(std::string_view text) {
  constexpr size_t most_bytes = 64;
  const auto is_allowed = [](char byte) {
    return is_letter(byte) || is_digit(byte) || !is_ascii(byte) ||
           std::string_view(" _-.#()").find(byte) != std::string_view::npos;
  };
  if (text.size() > most_bytes || !std::ranges::all_of(text, is_allowed)) return 0;
  const std::vector<std::string_view> words = words_in(text);
  // user1 and col2 may be names, but user4711 is a value.
  if (words.empty() || words.size() > 5 || std::ranges::count_if(text, is_digit) > 2 || is_digit(text[0]))
    return 0;
  if (words.size() == 1) return words[0].size() == 1 ? 1 : word_score(words[0]);
  const int last = word_score(words.back());
  if (last == 2 || std::ranges::all_of(words, word_score)) return std::max(last, 1);
  // Kansas City is no name, but pickup_city is.
  const bool is_identifier = text.find_first_of(" .-") == std::string_view::npos;
  return is_identifier && (is_lower(text[0]) || last != 0) ? 1 : 0;
}

}  // namespace cleave::engine
