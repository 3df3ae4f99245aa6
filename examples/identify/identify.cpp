// Tells which of some images shows the same person as the first: identify MODEL QUERY CANDIDATE...

#include <gaussid/extractor.h>

#include <algorithm>
#include <iostream>

int main(int count, char** words) try {
  if (count < 4) throw gaussid::OptionError("usage: identify MODEL QUERY CANDIDATE...");
  const gaussid::Model model = gaussid::load_model(words[1]);
  const gaussid::Extractor extractor(model);

  const std::vector query{gaussid::read_image(words[2])};
  std::vector<gaussid::Image> candidates;
  for (int i = 3; i < count; ++i) candidates.push_back(gaussid::read_image(words[i]));

  const gaussid::Matrix<float> distances =
      gaussid::model_distances(model, extractor.extract(query), extractor.extract(candidates))->to_matrix();
  const std::span<float> row = distances.row(0);
  std::cout << words[3 + (std::min_element(row.begin(), row.end()) - row.begin())] << '\n';
} catch (const gaussid::Error& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
