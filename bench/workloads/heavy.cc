// Work for the compiler: regular expressions, containers and streams, all templates.
#include <algorithm>
#include <iostream>
#include <map>
#include <random>
#include <regex>
#include <sstream>
#include <unordered_map>

int main(int, char **argv)
{
	std::regex word(argv[1]);
	std::map<std::string, std::vector<int>> lines;
	std::unordered_map<int, std::ostringstream> notes;
	std::mt19937 random;

	for (std::string line; std::getline(std::cin, line);)
		for (std::sregex_iterator it(line.begin(), line.end(), word), end; it != end; ++it)
			lines[it->str()].push_back(it->position());
	for (auto &[text, places] : lines) {
		std::shuffle(places.begin(), places.end(), random);
		std::stable_sort(places.begin(), places.end());
		notes[places[0]] << std::regex_replace(text, word, "<$&>");
	}
	std::cout << notes.size();
}
