"""A batch job, such as a migration or a billing run."""

from faultlab.stories.story import Story, steps

STORIES = (Story("job", steps("job"), axis="recovery"),)
