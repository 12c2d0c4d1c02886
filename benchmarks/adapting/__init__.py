"""Does `prepare` keep the old domain, and what does the new one pay for it?"""
